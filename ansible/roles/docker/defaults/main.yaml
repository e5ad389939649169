# Who may use the engine. That is as good as root on the host.
docker_user: "{{ docker_login.stdout }}"
