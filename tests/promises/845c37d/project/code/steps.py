from fleet import envs

env = envs.connect()
env.reset()
for _ in range(200):
    env.step()
env.close()
