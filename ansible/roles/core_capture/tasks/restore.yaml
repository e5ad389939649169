- name: Put the old core_pattern back
  ansible.builtin.command:
    cmd: tee /proc/sys/kernel/core_pattern
    stdin: "{{ (core_capture_before.stdout | from_json).pattern }}"
  changed_when: true

- name: Start apport again, now and at boot
  ansible.builtin.service:
    name: apport
    state: started
    enabled: true
  when: "'apport' in core_capture_before.stdout"

- name: Remove Fleet's core settings
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: ["{{ core_capture_settings }}", "{{ core_capture_saved }}"]
