- name: Install Ubuntu's driver chooser
  ansible.builtin.apt:
    name: ubuntu-drivers-common
    update_cache: true
    lock_timeout: 300
  ignore_errors: "{{ ansible_check_mode }}"

- name: Install the NVIDIA driver that Ubuntu recommends for the card
  ansible.builtin.command:
    cmd: ubuntu-drivers install
    creates: /usr/bin/nvidia-smi
  environment:
    DEBIAN_FRONTEND: noninteractive
