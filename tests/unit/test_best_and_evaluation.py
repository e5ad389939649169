import hashlib
import json
import random
import shutil
import statistics

from fleet.agent.episode_count import EpisodeCount
from fleet.agent.ranking import is_better
from fleet.agent.scores import EarlierRewards
from tests.unit.test_comparing import RELEASED


def test_short_episodes_are_not_favoured():
    """A hundred agents, whose episodes last 2 steps or 200 by the toss of a coin."""
    numbers, count, left = random.Random(1), EpisodeCount(150), {}
    drawn = []
    while not count.is_done:
        for agent in range(100):
            if agent in left:
                left[agent] -= 1
                count.note(0, agent, 1.0, 0.0, done=not left[agent])
            if not left.get(agent):
                left[agent] = numbers.choice([2, 200])
                drawn.append(left[agent])
                count.note(0, agent, 0.0, 0.0, done=False)
    summary = count.summary()
    assert summary["episodes"] == 150
    assert (
        summary["mean_length"] == summary["mean_reward"] == round(statistics.fmean(drawn[:150]), 4)
    )


def test_episodes_of_a_lost_player_do_not_count():
    count = EpisodeCount(1)
    count.note(0, 7, 0.0, 0.0, done=False)
    count.note(0, 7, 5.0, 0.0, done=False)
    count.drop(0)
    for reward, done in ((0.0, True), (0.0, False), (1.0, True)):
        count.note(0, 7, reward, 0.0, done)
    assert count.is_done and count.summary()["mean_reward"] == 1


def test_best_is_of_the_latest_lesson_and_of_enough_episodes():
    def score(value, lesson=0, episodes=100):
        return {"by": "reward", "score": value, "episodes": episodes, "lessons": {"a": lesson}}

    assert is_better(score(2), score(1)) and not is_better(score(1), score(2))
    assert is_better(score(1, lesson=1), score(9))
    assert is_better(score(1), score(9, episodes=3)) and not is_better(
        score(9, episodes=3), score(1)
    )


def test_short_last_launch_does_not_decide_the_final_reward():
    earlier = EarlierRewards([{"name": "A", "reward": 9.0}])

    def reward(episodes, value, name="A"):
        return earlier.added_to({"name": name, "episodes": episodes, "reward": value})["reward"]

    assert [reward(0, None), reward(5, 1.0), reward(50, 4.0), reward(0, None)] == [9, 8.2, 4, 4]
    assert reward(5, 1.0, "B") == 1


def test_export_takes_the_newer_of_two_models_and_stays_inside_the_run(fleet, project):
    run = shutil.copytree(RELEASED, project.run("ball").path)
    stocks, exported = (run / "BallBalance.onnx").read_bytes(), project.path / "A/BallBalance.onnx"

    def export(**latest):
        (run / "fleet/models.json").write_text(json.dumps({"latest": {"BallBalance": latest}}))
        return fleet("export", "ball", "--to", "A")

    assert "Leave out --best" in fleet("export", "ball", "--best", "--to", "A")[2]
    assert "inside the run" in fleet("export", "ball", "--to", run)[2]
    assert fleet("export", "ball", "--to", "A")[0] == 0 and exported.read_bytes() == stocks

    (run / "fleet/latest").mkdir()
    (run / "fleet/latest/BallBalance.onnx").write_bytes(large := random.randbytes(3 << 20))
    ours = {"file": "fleet/latest/BallBalance.onnx", "step": 9000}
    assert "9,000" in export(**ours, newer_than=hashlib.sha256(stocks).hexdigest())[1]
    assert exported.read_bytes() == large
    export(**ours, newer_than="an earlier model's hash")
    assert exported.read_bytes() == stocks
    outside = {"file": "../../trainer.yaml", "step": 1}
    assert export(**outside, newer_than=hashlib.sha256(stocks).hexdigest())[0] == 3
    assert list(exported.parent.iterdir()) == [exported]


def test_bad_evaluation_is_refused(fleet, project):
    shutil.copytree(RELEASED, project.run("ball").path)
    for words, said in [
        (["ball", "--episodes", "0"], "--episodes cannot be"),
        (["ball", "--video", "clip.gif"], ".mp4"),
        (["ball", "--best"], "no best model"),
        (["ball", "--timeout", "soon"], "--timeout cannot be"),
        (["other"], "no run called other"),
    ]:
        code, _, err = fleet("eval", *words)
        assert code == 2 and said in err
