"""Converts SmolLM3's published weights to one Q8_0 GGUF file, which ollama can serve and cannot itself make.

Usage: to_gguf.py FOLDER OUTPUT.gguf
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy

Q8 = gguf.GGMLQuantizationType.Q8_0


def tensors(folder: Path) -> Iterator[tuple[str, Any]]:
    """Each tensor as 32-bit floats. They are stored as bfloat16, which is the upper half of one."""
    for path in sorted(folder.glob("*.safetensors")):
        stored = numpy.memmap(path, mode="r")
        start = 8 + int.from_bytes(stored[:8].tobytes(), "little")
        for name, about in json.loads(stored[8:start].tobytes()).items():
            if name == "__metadata__":
                continue
            if about["dtype"] != "BF16":
                sys.exit(f"{name} is {about['dtype']}, and only BF16 is read")
            begin, end = about["data_offsets"]
            halves = numpy.asarray(stored[start + begin : start + end]).view(numpy.uint16)
            yield name, (halves.astype(numpy.uint32) << 16).view(numpy.float32).reshape(about["shape"])


def interleaved(weights: Any, heads: int) -> Any:
    """The rows of a query or key projection, in the order in which GGUF's rotary embedding pairs them."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_vocabulary(writer: Any, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    ordered = [tokens[number] for number in range(config["vocab_size"])]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_token_list([text for text, _ in ordered])
    writer.add_token_types([kind for _, kind in ordered])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def convert(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(output, "smollm3")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads["q_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_vocabulary(writer, folder, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    for name, weights in tensors(folder):
        part, known_as = name.split(".")[-2], names.get_name(name, try_suffixes=(".weight",))
        if weights.ndim == 1:
            writer.add_tensor(known_as, weights)
        else:
            rows = interleaved(weights, heads[part]) if part in heads else weights
            writer.add_tensor(known_as, gguf.quants.quantize(rows, Q8), raw_dtype=Q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
