# ansible-playbook -i HOST, provision.yaml --ask-become-pass
- name: Ready a host for Fleet
  hosts: all
  become: true
  gather_facts: false
  pre_tasks:
    - name: Install python3 and python3-apt, which Ansible needs
      ansible.builtin.raw: >-
        /usr/bin/python3 -c 'import apt' 2>/dev/null ||
        { apt-get update -qq && DEBIAN_FRONTEND=noninteractive
        apt-get install -qq python3 python3-apt </dev/null && echo fleet-installed; }
      register: python_install
      changed_when: "'fleet-installed' in python_install.stdout"

    - name: Read the system's name
      ansible.builtin.setup:
        gather_subset: ["!all", min]

    - name: Require a supported system
      ansible.builtin.assert:
        that: system_name in ['Ubuntu 22', 'Ubuntu 24', 'Debian 12', 'Debian 13']
        fail_msg: "This is {{ system_name }}. The roles are for Ubuntu 22.04 and 24.04, and Debian 12 and 13."
        quiet: true
      vars:
        system_name: "{{ ansible_facts.distribution }} {{ ansible_facts.distribution_major_version }}"
  roles:
    - docker
    - nvidia_driver
    - nvidia_toolkit
    - core_capture
  post_tasks:
    - name: Look for the system's own request to reboot
      ansible.builtin.stat:
        path: /run/reboot-required
      register: reboot_request

    - name: Say that a reboot is due
      ansible.builtin.debug:
        msg: A reboot is due, to finish installing updates.
      when: reboot_request.stat.exists
