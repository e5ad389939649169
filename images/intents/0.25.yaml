releases: [0.25.0, 0.25.1, 0.26.0, 0.27.0, 0.28.0]
python: "3.8" # on 3.9 a cattrs registration fails at import
pip:
  - setuptools<81 # mlagents imports pkg_resources without declaring it
  - protobuf==3.20.3 # 4 and later reject the generated message classes
  - six # imported without being declared
  - cattrs<1.7 # later ones do not know the classes' nested types
  - numpy==1.23.5 # 1.24 drops np.float
variants:
  cpu:
    conda: ["pytorch 1.8.* *cpu*", "numpy ==1.23.5"]
  cuda:
    pip: [torch==1.8.1] # CUDA 10.2
  cuda121:
    beyond_bounds: [torch==2.4.1] # the last for Python 3.8
    pip: [onnx==1.15.0] # torch 2 exports with it
