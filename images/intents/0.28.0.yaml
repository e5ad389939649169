python: "3.8" # on 3.9 a cattrs registration fails at import
pip:
  - setuptools<81 # mlagents imports pkg_resources without declaring it
  - protobuf==3.20.3 # 4 and later reject the generated message classes
  - six # imported without being declared
variants:
  cpu:
    conda: ["pytorch 1.8.* *cpu*", "numpy ==1.23.5"] # numpy 1.24 drops np.float
