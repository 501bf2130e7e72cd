"""Run by the readers' own Python: loads a dataset as training would, and saves what it got."""

import sys

import numpy as np


def lerobot(path):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    fps = LeRobotDataset("local/test", root=path, video_backend="pyav").fps
    chunk = {"action": [0, 1 / fps]}
    dataset = LeRobotDataset("local/test", root=path, video_backend="pyav", delta_timestamps=chunk)
    items = [dataset[index] for index in range(len(dataset))]
    loaded = {key: np.array([np.asarray(item[key]) for item in items]) for key in items[0]}
    statistics = dataset.meta.stats
    return loaded | {f"mean of {key}": each["mean"] for key, each in statistics.items()}


def robomimic(path, *keys):
    from robomimic.utils import file_utils, obs_utils
    from robomimic.utils.dataset import SequenceDataset

    pictures = [key for key in keys if key.endswith("_image")]
    kinds = {"low_dim": [key for key in keys if key not in pictures], "rgb": pictures}
    obs_utils.initialize_obs_utils_with_obs_specs({"obs": kinds})
    loaded = {"environment": file_utils.get_env_metadata_from_dataset(path)["env_name"]}
    for mask in ("train", "valid"):
        dataset = SequenceDataset(
            path, keys, ("actions", "rewards", "dones"), filter_by_attribute=mask
        )
        items = [dataset[index] for index in range(len(dataset))]
        loaded[f"{mask} actions"] = np.concatenate([item["actions"] for item in items])
        for group in ("obs", "next_obs"):
            for key in keys:
                loaded[f"{mask} {group} {key}"] = np.concatenate([i[group][key] for i in items])
    return loaded


if __name__ == "__main__":
    reader, out, *arguments = sys.argv[1:]
    np.savez(out, **{"lerobot": lerobot, "robomimic": robomimic}[reader](*arguments))
