docker_client: "{{ '/snap/bin/docker' if docker_snap.stat.exists else 'docker' }}"
docker_service: "{{ 'snap.docker.dockerd' if docker_snap.stat.exists else 'docker' }}"
