"""Finds the topics of a shop's support messages, sorts new ones, and tells what changed on the next day.

With the `examples` extra, and `peakline serve` running: python examples/topics.py [HOST:PORT]
"""

import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Padding, Tokenizer, Truncation

from peakline_client import Client

MODEL, MAX_TOKENS, BATCH = "Xenova/all-MiniLM-L6-v2", 256, 32
NEW_TEXTS = ["The postman never brought my box", "It will not let me sign in", "Giraffes sleep standing up"]


class Embedder:
    def __init__(self):
        self.model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()

    def __call__(self, texts):
        """One vector for each text: the mean over its tokens."""
        encoded = self.tokenizer.encode_batch(texts, padding=Padding(), truncation=Truncation(MAX_TOKENS))
        ids = np.array([text.ids for text in encoded])
        mask = np.array([text.attention_mask for text in encoded])
        tokens, *_ = self.model.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
        return tokens.mean(axis=1, where=mask[..., None] == 1)


def add_messages(client, dataset, embed, day):
    """Each batch is sent as soon as it is embedded. A text is its row's id, so results carry it."""
    texts = (Path(__file__).parent / "data" / f"messages_{day}.txt").read_text().splitlines()
    for start in range(0, len(texts), BATCH):
        batch = texts[start : start + BATCH]
        client.append(dataset, embed(batch), producer=day, offset=start, ids=batch)


def print_topics(day, result):
    print(f"{day}: {len(result.labels)} messages, {result.noise.sum()} of them noise")
    for label, topic in enumerate(result.cluster_ids):
        typical = " | ".join(result.ids[result.representatives[label, :3]])
        print(f"  topic {topic}, {result.members[label]} messages, stability {result.stability[label]:.2f}: {typical}")
    for kind, topic, related in result.changes or []:
        print(f"  {kind}: {topic}" + (f", from {', '.join(map(str, related))}" if related else ""))


def main(address="127.0.0.1:50051"):
    embed = Embedder()
    with Client(address) as client:
        dataset = client.create_dataset(ttl_seconds=3600)
        add_messages(client, dataset, embed, "monday")
        monday = client.start_job(dataset, metric="cosine", ttl_seconds=3600)
        print_topics("Monday", client.result(monday))

        print("New messages")
        new = client.assign(monday, embed(NEW_TEXTS))
        for text, topic, noise in zip(NEW_TEXTS, new.cluster_ids, new.noise, strict=True):
            print(f"  {'no topic' if noise else f'topic {topic}'}: {text}")

        # Labels go by size, so they change from job to job. With `previous`, cluster ids stay, and
        # `changes` names those that came or went.
        add_messages(client, dataset, embed, "tuesday")
        tuesday = client.start_job(dataset, metric="cosine", previous=monday, ttl_seconds=3600)
        print_topics("Tuesday", client.result(tuesday))


if __name__ == "__main__":
    main(*sys.argv[1:])
