# Settings for `fleet train`. Flags beat them.
format: 1

# The trainer config.
config: trainer.yaml

# The Linux build.
env: build

# Which player to take, where the build holds several.
# player: Game

# Where run folders go.
results_dir: results

# How many environments, or auto.
num_envs: 2

# Release_22, 1.1.0 or unity:3.0.0; else read from the build.
release: release_22

# Try a build and a trainer that are known not to work together.
# allow_mismatch: false

# Auto, docker, process or kubernetes.
runtime: docker

# None; for cameras, xvfb or gpu; or auto: as the build needs.
graphics: none

# A torch that `fleet releases` lists; auto: what suits the GPU; rllib: that, with Ray.
variant: cpu

# Which GPUs: all, none or their numbers; on Kubernetes, how many.
gpus: none

# The Debian image to build on.
# base_image: debian:bookworm-slim

# A snapshot, pip freeze or conda export, whose Python and versions to use.
# snapshot: colab.json

# Take ML-Agents from a checkout, a ref or git+URL@REF.
# mlagents_source: ./ml-agents

# A package or a plugin for the trainer.
# pip: [wandb, ./my_plugin]

# A system package for both images.
# apt: [libgomp1]

# For fleet run: the folder of your code (.).
# code: trainer

# For fleet run: your code's packages (the requirements.txt beside it).
# requirements: requirements.txt

# Protect the player's gRPC from high CPU numbers: on, off, or auto: where there are any.
cpu_guard: auto

# Seconds that a player may take to start (120).
start_timeout: 300

# Seconds of silence before a player is replaced (60).
hang_timeout: 2m

# Idle environment containers to keep ready.
# spares: 1

# Fail once so many players in a row of one environment are lost within 10 s; 0: never.
crash_limit: 7

# Restarts of a killed trainer between two checkpoints (5).
trainer_restarts: 3

# The time between checkpoints by the clock (10m).
checkpoint_every: 5m

# A webhook to post to when the run ends.
# notify: https://example.com/hook

# CPU limit of each environment.
env_cpus: 1

# Memory limit of each environment.
env_memory: 1g

# Let players reach the network.
env_network: false

# The trainer's: none, bridge, host or a Docker network.
trainer_network: none

# CPU limit of the trainer.
# trainer_cpus: 4

# Memory limit of the trainer.
trainer_memory: 2g

# Cap on the game's own files kept of each attempt (32m).
keep_files: 1m

# How many cores to keep of each crash signature (3).
keep_cores: 0

# An SSH config in place of your own.
ssh_config: ssh_config

# The private key for the hosts.
# identity: ~/.ssh/gpubox

# Where a host keeps Fleet's runs and caches.
# host_dir: ~/.mlagents-fleet

# The port by which hosts reach the first.
# link_port: 7005

# How long hosts wait for one that is cut off (1h).
host_timeout: 30m

# Kubernetes: the kubeconfig's context.
# context: lab

# Kubernetes: the namespace; else the context's.
# namespace: team-a

# Kubernetes: where images are pushed.
# registry: registry.example.com/team

# Kubernetes: the Secret to pull images with.
# pull_secret: registry-login

# Kubernetes: that of the volume for results.
# storage_class: standard

# Kubernetes: the size of the volume for results (10g).
# storage_size: 10g

# Kubernetes: how long a pod may be unable to start (60).
# pending_timeout: 10m

# Kubernetes: Ray's nodes, the trainer's included (1).
# ray_nodes: 2

# Where to train. The first host has the trainer; environments are spread by core count.
hosts:
  - {host: lab1, dir: ~/promised}
  - second.invalid
  - host: me@third.invalid:2222
    envs: 1
    address: 192.0.2.3
    identity: third.key
    dir: /workspace/fleet
