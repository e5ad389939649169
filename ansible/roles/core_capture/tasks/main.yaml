- name: Read where cores go
  ansible.builtin.command: cat /proc/sys/kernel/core_pattern
  register: core_capture_now
  changed_when: false
  check_mode: false

- name: Read what Fleet replaced
  ansible.builtin.command: cat {{ core_capture_saved | quote }}
  register: core_capture_before
  changed_when: false
  failed_when: false
  check_mode: false

- name: Write cores as plain files
  ansible.builtin.include_tasks: plain.yaml
  when: core_capture_pattern == 'plain'

- name: Restore the host's own handling of cores
  ansible.builtin.include_tasks: restore.yaml
  when: core_capture_pattern == 'restore' and core_capture_before.rc == 0

- name: Say that cores are lost
  ansible.builtin.debug:
    msg: >-
      This host sends cores to {{ core_capture_now.stdout.lstrip('|').split()[0] }}, so Fleet gets none from containers.
      To change that for the whole host, provision with --core-pattern on
      (in Ansible, core_capture_pattern=plain).
  when:
    - core_capture_pattern == 'keep'
    - core_capture_now.stdout is match('[|/@]')
    - "'systemd-coredump' not in core_capture_now.stdout"
