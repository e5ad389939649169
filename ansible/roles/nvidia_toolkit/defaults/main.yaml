nvidia_toolkit_repository: https://nvidia.github.io/libnvidia-container
