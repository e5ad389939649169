behaviors:
  BallBalance:
    trainer_type: ppo
    hyperparameters:
      batch_size: 64
      buffer_size: 256
      learning_rate: 0.0003
    network_settings:
      hidden_units: 8
      num_layers: 1
    time_horizon: 16
    summary_freq: 1000
    max_steps: 600
