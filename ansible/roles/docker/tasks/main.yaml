- name: Look for a Docker engine
  ansible.builtin.shell: command -v dockerd || test -x /snap/bin/docker
  register: docker_engine
  changed_when: false
  failed_when: false
  check_mode: false

- name: Look for Docker's snap, which has a service and a GPU toolkit of its own
  ansible.builtin.stat:
    path: /snap/bin/docker
  register: docker_snap

# An engine from any other source is left as it is.
- name: Install Docker from the system's packages
  ansible.builtin.apt:
    name: >-
      {{ ['ca-certificates', 'docker.io']
         + (['docker-cli'] if ansible_facts.distribution_major_version == '13' else [])
         + (['apparmor'] if ansible_facts.apparmor.status == 'enabled' else []) }}
    install_recommends: false
    update_cache: true
    lock_timeout: 300
  when: docker_engine.rc != 0
  ignore_errors: "{{ ansible_check_mode }}"

- name: Ask the engine whether it runs
  ansible.builtin.command: "{{ docker_client }} version"
  register: docker_answer
  changed_when: false
  failed_when: false
  check_mode: false

- name: Start Docker, now and at boot
  ansible.builtin.service:
    name: "{{ docker_service }}"
    state: started
    enabled: true
  when: docker_answer.rc != 0
  ignore_errors: "{{ ansible_check_mode }}"

- name: Wait until the engine answers
  ansible.builtin.command: "{{ docker_client }} version"
  register: docker_started
  until: docker_started.rc == 0
  retries: 30
  delay: 2
  changed_when: false
  when: docker_answer.rc != 0

- name: Ask who is logged in
  ansible.builtin.command: id -un
  become: false
  register: docker_login
  changed_when: false
  check_mode: false

- name: Make the group docker, which the snap does not
  ansible.builtin.group:
    name: docker
    system: true
  when: docker_snap.stat.exists
  register: docker_group

- name: Say that the snap must restart
  ansible.builtin.debug:
    msg: Docker's snap lets the group in only after `sudo snap disable docker` and `sudo snap enable docker`.
  when: docker_group is changed  # noqa: no-handler

- name: Let the user use Docker, which is as good as root
  ansible.builtin.user:
    name: "{{ docker_user }}"
    groups: docker
    append: true
  when: docker_user != 'root'
  ignore_errors: "{{ ansible_check_mode }}"
