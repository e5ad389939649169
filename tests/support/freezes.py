"""A `pip freeze` as Colab's look: some hundred packages, and a few that are not plain pins."""

PINS = {
    "attrs": "23.2.0",
    "cattrs": "1.5.0",
    "filelock": "3.13.1",
    "grpcio": "1.48.2",
    "h5py": "3.9.0",
    "huggingface-hub": "0.20.3",
    "numpy": "1.23.5",
    "onnx": "1.15.0",
    "Pillow": "9.4.0",
    "protobuf": "3.20.3",
    "PyYAML": "6.0.1",
    "sympy": "1.12",
    "tensorboard": "2.15.2",
    "typing_extensions": "4.10.0",
}
ODD = [
    "google-colab @ file:///colabtools/dist/google-colab-1.0.0.tar.gz#sha256=00",
    "en-core-web-sm @ https://models.invalid/en_core_web_sm-3.7.1-py3-none-any.whl#sha256=00",
    "python-apt==0.0.0",
    "cloudpickle @ file:///home/conda/feedstock_root/build_artifacts/cloudpickle_1697464713350/work",
    "six==1.16.99",
    "torch @ https://me:S3CRET@wheels.invalid/cu121/torch-2.1.2%2Bcu121-cp310-cp310-linux_x86_64.whl",
    "torchvision==0.16.2+cu121",
]


def colab_freeze(*mlagents):
    lines = [*(f"{name}=={version}" for name, version in PINS.items()), *ODD]
    lines += mlagents or ["mlagents==1.1.0", "mlagents-envs==1.1.0"]
    lines += [f"{'ahpz'[it % 4]}-other-{it}=={it}.0" for it in range(600 - len(lines))]
    return "".join(f"{line}\n" for line in sorted(lines, key=str.lower))
