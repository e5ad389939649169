releases: [0.29.0, 0.30.0]
python: "3.9" # the newest that 0.29.0 accepts
pip:
  - setuptools<81 # mlagents imports pkg_resources without declaring it
  - protobuf==3.20.3 # 4 and later reject the generated message classes
  - six # imported without being declared
variants:
  cpu:
    conda: ["pytorch 1.8.* *cpu*", "numpy ==1.21.2"]
  cuda:
    pip: [torch==1.8.1] # CUDA 10.2
  cuda128:
    beyond_bounds: [torch==2.8.0]
    pip: [onnx==1.15.0] # torch 2 exports with it
