def sweep_words(project, group, *words):
    return ["sweep", *project.train_words(group, *words)[1:]]


def states_of(project, group):
    return [it["state"] for it in project.json("status", group)]


def most_at_once(statuses):
    return max(
        sum(other["started"] <= it["started"] < other["ended"] for other in statuses)
        for it in statuses
    )
