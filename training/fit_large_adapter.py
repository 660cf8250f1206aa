"""Trains netlift/intent/model/large-adapter.safetensors, the low-rank change to the large encoder.

python -m training.fit_large_adapter FILE...

Rows whose split is `test` are left out. Needs the `train` extra.
"""

import argparse
import hashlib
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, get_linear_schedule_with_warmup

from netlift.bert.pretrained import LARGE, TOKENIZER
from netlift.bert.weights import Floats
from netlift.finetune.examples import Example, read_examples
from netlift.finetune.torch_model import has_bfloat16
from netlift.finetune.trainer import best_temperature
from netlift.finetune.training_rows import target_of, trainable
from netlift.intent.adapter import Adapter
from netlift.intent.heads import REFINED_HEADS, TURN_HEADS, TURN_SCORE_COUNT, head_columns
from netlift.intent.large_network import large_inputs, load_tokenizer
from netlift.intent.text import Tokens, Truncation, prepare
from netlift.intent.version import LARGE_ADAPTER_FILE
from training.fit_refinement import MODEL, raised_classes

TRUNCATION = Truncation(first=72, last=24)
RANK, SCALE = 16, 2
EPOCHS, RATE, WARM_UP_SHARE = 2, 5e-4, 0.06
# A step sums a few small batches, each of one length: little is padded, and lengths still mix.
BATCH, BATCHES_PER_STEP = 8, 4
MAX_HELD_OUT_ROWS = 200


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        plain = AutoModel.from_pretrained(
            LARGE.name, revision=LARGE.revision, attn_implementation="eager"
        )
        lora = LoraConfig(r=RANK, lora_alpha=SCALE * RANK, target_modules=["Wqkv", "Wo", "Wi"])
        self.encoder = inject_adapter_in_model(lora, plain)
        self.head = torch.nn.Linear(plain.config.hidden_size, TURN_SCORE_COUNT)

    def forward(self, batch: Sequence[Tokens]) -> torch.Tensor:
        device = self.head.weight.device
        ids = pad_sequence([torch.tensor(tokens) for tokens in batch], batch_first=True)
        mask = torch.arange(ids.shape[1]) < torch.tensor([[len(tokens)] for tokens in batch])
        ids, mask = ids.to(device), mask.to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device.type)):
            hidden = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        return self.head((hidden.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))

    def halve_frozen_matrices(self) -> None:
        """Stores them in bfloat16, since autocast would convert them again for every batch."""
        for module in self.modules():
            if isinstance(module, torch.nn.Linear) and not module.weight.requires_grad:
                module.to(torch.bfloat16)

    @torch.no_grad()
    def scores(self, inputs: Sequence[Tokens]) -> Floats:
        return torch.cat([self([tokens]) for tokens in inputs]).cpu().numpy()

    def adapter(self) -> Adapter:
        changes = {}
        for name, tensor in self.state_dict().items():
            module = name.removeprefix("encoder.").split(".lora_")[0]
            weight = tensor.float().cpu().numpy()
            if ".lora_A." in name:
                changes[f"{module}.weight.down"] = weight
            elif ".lora_B." in name:
                changes[f"{module}.weight.up"] = SCALE * weight.T
            elif name.startswith("head."):
                changes[name] = weight.copy()
        return Adapter(changes, TRUNCATION)


def split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """The rows to learn, and those of about a third of the smaller authors, for calibration."""
    held_out = {
        author
        for author, size in Counter(example.author or "" for example in examples).items()
        if size <= MAX_HELD_OUT_ROWS and hashlib.sha256(author.encode()).digest()[0] % 3 == 0
    }
    return (
        [example for example in examples if example.author not in held_out],
        [example for example in examples if example.author in held_out],
    )


def tokenized(examples: Sequence[Example]) -> list[Tokens]:
    tokenizer = load_tokenizer(LARGE.file(TOKENIZER, None))
    return large_inputs(tokenizer, TRUNCATION, [prepare(example.text) for example in examples])


def fit(model: Model, examples: Sequence[Example]) -> None:
    inputs, rng = tokenized(examples), random.Random(0)
    targets = np.stack([target_of(example)[:TURN_SCORE_COUNT] for example in examples])
    steps = [step for _ in range(EPOCHS) for step in _steps(inputs, rng)]
    learned = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(learned, lr=RATE, fused=True)
    rise = round(WARM_UP_SHARE * len(steps))
    schedule = get_linear_schedule_with_warmup(optimizer, rise, len(steps))
    for number, batches in enumerate(steps, 1):
        for rows in batches:
            scores = model([inputs[row] for row in rows])
            logs = torch.cat([scores[:, head_columns(h)].log_softmax(1) for h in TURN_HEADS], 1)
            loss = -(logs * torch.from_numpy(targets[rows]).to(logs.device)).sum()
            (loss / (BATCH * BATCHES_PER_STEP)).backward()
        torch.nn.utils.clip_grad_norm_(learned, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        print(f"step {number} of {len(steps)}", end="\r", flush=True)


def _steps(inputs: Sequence[Tokens], rng: random.Random) -> list[list[list[int]]]:
    order = sorted(rng.sample(range(len(inputs)), len(inputs)), key=lambda row: len(inputs[row]))
    batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
    rng.shuffle(batches)
    starts = range(0, len(batches), BATCHES_PER_STEP)
    return [batches[start : start + BATCHES_PER_STEP] for start in starts]


def calibrated(model: Model, examples: Sequence[Example]) -> Adapter:
    """The adapter, as sure as it is right, and saying rare classes as often as they are true."""
    adapter, scores = model.adapter(), model.scores(tokenized(examples))
    weight, bias = adapter.changes["head.weight"], adapter.changes["head.bias"]
    for head in TURN_HEADS:
        columns = head_columns(head)
        labels = [REFINED_HEADS[head].index(example.labels[head]) for example in examples]
        temperature = best_temperature(scores[:, columns], labels)
        weight[columns] /= temperature
        bias[columns] /= temperature
        bias[columns] += raised_classes(head, scores[:, columns] / temperature, np.array(labels))
    return adapter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE", help="real labelled turns")
    learned, held_out = split(trainable(read_examples(parser.parse_args().paths)))
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = Model().to(device)
    if has_bfloat16(device):
        model.halve_frozen_matrices()
    fit(model, learned)
    (MODEL / LARGE_ADAPTER_FILE).write_bytes(calibrated(model, held_out).to_bytes())
    print(f"learned {len(learned):,} rows, and calibrated on {len(held_out):,}")


if __name__ == "__main__":
    main()
