nvidia_driver_pci_devices: /sys/bus/pci/devices
