releases: [1.0.0, 1.1.0]
python: "3.10.12" # the newest that they accept
pip:
  - setuptools<81 # mlagents imports pkg_resources without declaring it
player: # for the warden
  - grpcio<1.45 # later ones, as far as mlagents allows, wake 900 times a second while idle
extras: # for `fleet run`, on top of any variant
  envs: [gymnasium>=1.1, pettingzoo]
  rllib: [gymnasium>=1.1, pettingzoo, "ray[rllib]==2.60.1"]
variants:
  # From torch 2.9 the export needs onnxscript, which breaks mlagents' own pins.
  cpu:
    conda: ["pytorch ==2.8.0 cpu_generic*", "numpy ==1.23.5"]
  cuda:
    pip: [torch==2.8.0] # CUDA 12.8
  cuda124:
    pip: [torch==2.6.0] # for cards before Volta, which the CUDA 12.8 builds dropped
