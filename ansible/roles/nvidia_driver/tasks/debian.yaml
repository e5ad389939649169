- name: Find the system's Debian sources
  ansible.builtin.find:
    paths: [/etc/apt, /etc/apt/sources.list.d]
    patterns: [sources.list, debian.sources]
  register: nvidia_driver_sources

- name: Add Debian's non-free packages, where NVIDIA's driver is
  ansible.builtin.replace:
    path: "{{ item }}"
    regexp: '^((?:deb |Components:)(?!.* non-free(?: |$)).*\bmain)\b.*$'
    replace: '\1 contrib non-free non-free-firmware'
  loop: "{{ nvidia_driver_sources.files | map(attribute='path') | list }}"

- name: Install NVIDIA's driver and the kernel's headers
  ansible.builtin.apt:
    name:
      - "linux-headers-{{ ansible_facts.kernel }}"
      - firmware-misc-nonfree
      - libcuda1
      - nvidia-driver
      - nvidia-smi
    update_cache: true
    lock_timeout: 300
  ignore_errors: "{{ ansible_check_mode }}"
