- name: Set up NVIDIA's container toolkit where there is a card
  when:
    - nvidia_driver_card.rc == 0 or nvidia_driver_listing.rc == 0
    # The snap has its own, which the system's would break.
    - not docker_snap.stat.exists
  block:
    - name: Look for the toolkit
      ansible.builtin.stat:
        path: /usr/bin/nvidia-container-runtime
      register: nvidia_toolkit_installed

    - name: Install the toolkit
      ansible.builtin.include_tasks: install.yaml
      when: not nvidia_toolkit_installed.stat.exists

    - name: Tell Docker of the toolkit
      ansible.builtin.include_tasks: register.yaml
