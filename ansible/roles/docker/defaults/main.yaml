# Who may use the engine. That is as good as root on the host.
docker_user: "{{ ansible_user | default(lookup('ansible.builtin.env', 'USER')) }}"
