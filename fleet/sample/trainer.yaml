behaviors:
  BallBalance:
    trainer_type: ppo
    hyperparameters:
      batch_size: 128
      buffer_size: 4096
      learning_rate: 0.0003
    network_settings:
      hidden_units: 64
      num_layers: 2
    time_horizon: 64
    summary_freq: 10000
    max_steps: 200000
