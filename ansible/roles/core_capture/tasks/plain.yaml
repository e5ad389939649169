- name: Make a folder for the old setting
  ansible.builtin.file:
    path: "{{ core_capture_saved | dirname }}"
    state: directory
    mode: "0755"

- name: Save the old core_pattern
  ansible.builtin.copy:
    dest: "{{ core_capture_saved }}"
    content: "{{ {'pattern': core_capture_now.stdout} | to_json }}"
    mode: "0644"
  when: core_capture_before.rc != 0

# It sets the pattern again whenever it starts.
- name: Stop apport, now and at boot
  ansible.builtin.service:
    name: apport
    state: stopped
    enabled: false
  when: "'apport' in core_capture_now.stdout"

- name: Set core_pattern at every boot
  ansible.builtin.copy:
    dest: "{{ core_capture_settings }}"
    content: "kernel.core_pattern = core\n"
    mode: "0644"

- name: Set core_pattern to a plain file name, for the whole host
  ansible.builtin.shell: echo core > /proc/sys/kernel/core_pattern
  when: core_capture_now.stdout != 'core'
  changed_when: true
