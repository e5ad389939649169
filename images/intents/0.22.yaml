releases: [0.22.0, 0.23.0, 0.24.0, 0.24.1]
python: "3.8" # on 3.9 a cattrs registration fails at import
pip:
  - setuptools<81 # mlagents imports pkg_resources without declaring it
  - protobuf==3.20.3 # 4 and later reject the generated message classes
  - six # imported without being declared
  - cattrs<1.7 # later ones do not know the classes' nested types
  - numpy==1.18.5 # 0.22 and 0.23 take no later one
variants:
  cpu:
    conda: ["pytorch ==1.7.1 cpu*", "numpy ==1.18.5"]
  cuda:
    pip: [torch==1.7.1] # CUDA 10.2
  cuda121:
    beyond_bounds: [torch==2.4.1, numpy==1.23.5] # the last torch for Python 3.8
    pip: [onnx==1.15.0] # torch 2 exports with it
