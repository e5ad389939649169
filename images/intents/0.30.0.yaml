python: "3.9" # numpy 1.21.2, which it pins, has no build for 3.10 on conda-forge
pip:
  - setuptools<81 # mlagents imports pkg_resources without declaring it
  - protobuf==3.20.3 # 4 and later reject the generated message classes
  - six # imported without being declared
variants:
  cpu:
    # conda-forge's 1.11.0 calls itself 1.11.0.post2, which is out of bounds.
    conda: ["pytorch ==1.10.2 cpu*", "numpy ==1.21.2"]
