# ML-Agents 0.16 has no defaults, so every setting is given.
default:
  trainer: ppo
  batch_size: 128
  buffer_size: 4096
  learning_rate: 0.0003
  beta: 0.005
  epsilon: 0.2
  lambd: 0.95
  num_epoch: 3
  hidden_units: 64
  num_layers: 2
  normalize: false
  use_recurrent: false
  memory_size: 64
  sequence_length: 64
  reward_signals:
    extrinsic: { gamma: 0.99, strength: 1.0 }
  time_horizon: 64
  summary_freq: 10000
  max_steps: 200000
