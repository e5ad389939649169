- name: Trust NVIDIA's package key
  ansible.builtin.get_url:
    url: "{{ nvidia_toolkit_repository }}/gpgkey"
    dest: /usr/share/keyrings/nvidia-container-toolkit.asc
    mode: "0644"
  ignore_errors: "{{ ansible_check_mode }}"

- name: Add NVIDIA's package source
  ansible.builtin.copy:
    dest: /etc/apt/sources.list.d/nvidia-container-toolkit.list
    content: >
      deb [signed-by=/usr/share/keyrings/nvidia-container-toolkit.asc]
      {{ nvidia_toolkit_repository }}/stable/deb/amd64 /
    mode: "0644"

- name: Install NVIDIA's container toolkit
  ansible.builtin.apt:
    name: nvidia-container-toolkit
    update_cache: true
    lock_timeout: 300
  ignore_errors: "{{ ansible_check_mode }}"
