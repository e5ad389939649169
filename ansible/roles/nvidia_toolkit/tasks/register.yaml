- name: Read Docker's settings
  ansible.builtin.shell: cat /etc/docker/daemon.json 2>/dev/null || true
  register: nvidia_toolkit_daemon_json
  changed_when: false
  check_mode: false

- name: Add the nvidia runtime to daemon.json, keeping the rest
  ansible.builtin.copy:
    dest: /etc/docker/daemon.json
    content: "{{ nvidia_toolkit_settings | combine(nvidia_toolkit_runtime, recursive=true) | to_nice_json }}\n"
    mode: "0644"
    backup: true
  vars:
    nvidia_toolkit_settings: "{{ (nvidia_toolkit_daemon_json.stdout | trim or '{}') | string | from_json }}"
    nvidia_toolkit_runtime:
      runtimes:
        nvidia: { path: nvidia-container-runtime, args: [] }
  when: "'nvidia-container-runtime' not in nvidia_toolkit_daemon_json.stdout"
  ignore_errors: "{{ ansible_check_mode }}"

- name: Ask the engine for its runtimes and containers
  ansible.builtin.command: docker info
  register: nvidia_toolkit_engine
  changed_when: false
  failed_when: false
  check_mode: false

- name: Have Docker load the toolkit
  when: nvidia_toolkit_engine.stdout | default('') is not search('Runtimes:.* nvidia')
  vars:
    nvidia_toolkit_busy: "{{ nvidia_toolkit_engine.stdout | default('') is search('Running: [1-9]') }}"
  block:
    - name: Restart Docker, which runs no container now
      ansible.builtin.service:
        name: docker
        state: restarted
      when: not nvidia_toolkit_busy
      ignore_errors: "{{ ansible_check_mode }}"

    - name: Say that a restart is due
      ansible.builtin.debug:
        msg: >-
          Docker must restart before it can use the GPU, but containers are running.
          Provision again when they have ended.
      when: nvidia_toolkit_busy
