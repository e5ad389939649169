- name: Look for an NVIDIA card
  ansible.builtin.shell: |
    for device in {{ nvidia_driver_pci_devices | quote }}/*; do
      grep -qs 0x10de "$device/vendor" && grep -qs '^0x03' "$device/class" && exit 0
    done
    exit 1
  register: nvidia_driver_card
  changed_when: false
  failed_when: false
  check_mode: false

- name: Ask the driver for its cards
  ansible.builtin.command: nvidia-smi -L
  register: nvidia_driver_listing
  changed_when: false
  failed_when: false
  check_mode: false

- name: Install NVIDIA's driver where a card has none that works
  when: nvidia_driver_card.rc == 0 and nvidia_driver_listing.rc != 0
  block:
    # With nvidia-smi there, a driver is installed and is only not loaded.
    - name: Look for an installed driver
      ansible.builtin.stat:
        path: /usr/bin/nvidia-smi
      register: nvidia_driver_installed

    - name: Install the driver
      ansible.builtin.include_tasks: "{{ ansible_facts.distribution | lower }}.yaml"
      when: not nvidia_driver_installed.stat.exists

    - name: Say that a reboot is due
      ansible.builtin.debug:
        msg: >-
          A reboot is due, to load NVIDIA's driver. If nvidia-smi still fails after it,
          Secure Boot may be refusing the driver.
