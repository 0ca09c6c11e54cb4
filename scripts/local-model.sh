#!/usr/bin/env bash
# Sets up and serves a small real model (Q8_0) on loopback, with no GPU and no key.
#
#   scripts/local-model.sh start            # SmolLM2-1.7B-Instruct; the first run downloads 3.4 GB
#   scripts/local-model.sh start smollm3    # SmolLM3-3B, which has tool calls; the first run downloads 6.2 GB
#   scripts/local-model.sh stop
#
# A first run needs 16 GB of disk at its peak.
# Needs python3, curl, and either micromamba or ollama.
# WARDSMITH_MODEL_DIR (target/local-model) holds its files; WARDSMITH_MODEL_PORT (11500) is where it listens.
# WARDSMITH_MODEL_THREADS (2) should be 1 on a busy machine, where two threads spend their time waiting for each other.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
dir=${WARDSMITH_MODEL_DIR:-$root/target/local-model}
address=127.0.0.1:${WARDSMITH_MODEL_PORT:-11500}
mkdir -p "$dir"
cd "$dir"

say() { echo "local-model: $*" >&2; }

# Ollama keeps a key under $HOME, so it gets a home of its own.
run_ollama() {
  HOME=$PWD OLLAMA_HOST=$address OLLAMA_MODELS=$PWD/models OLLAMA_NO_CLOUD=1 OLLAMA_KEEP_ALIVE=120m \
    OLLAMA_NUM_PARALLEL=1 exec "$ollama" "$@"
}

# A pid file can outlive its process, and the number can be reused.
running() { [ -f ollama.pid ] && ps -o args= -p "$(cat ollama.pid)" | grep -q 'ollama serve'; }

install_ollama() {
  ollama=$PWD/env/bin/ollama
  if [ -x "$ollama" ]; then
    return
  elif command -v micromamba >/dev/null; then
    say "installing ollama from conda-forge"
    micromamba create -q -y -p ./env -c conda-forge 'ollama=0.24.0=cpu*' >&2
  elif ! ollama=$(command -v ollama); then
    say "install micromamba or ollama first"
    exit 2
  fi
}

serve() {
  running && return
  run_ollama serve >ollama.log 2>&1 </dev/null &
  echo $! >ollama.pid
  for _ in $(seq 120); do
    sleep 1
    running || break
    grep -q "Listening on $address" ollama.log && return
  done
  say "ollama did not start on $address; see $dir/ollama.log"
  exit 3
}

install_converter() {
  say "downloading and quantizing the weights (a few minutes)"
  python3 -m venv py
  py/bin/pip -q install huggingface_hub gguf
}

make_smollm3() {
  install_converter
  py/bin/hf download HuggingFaceTB/SmolLM3-3B --local-dir hf --include '*.json' --include '*.safetensors' >&2
  py/bin/python "$root/scripts/smollm3/to_gguf.py" hf partial.gguf
  mv partial.gguf smollm3.gguf
  rm -rf hf py
}

make_smollm2() {
  install_converter
  py/bin/hf download HuggingFaceTB/SmolLM2-1.7B-Instruct --local-dir hf config.json generation_config.json \
    model.safetensors special_tokens_map.json tokenizer.json tokenizer_config.json >&2
  echo 'FROM ./hf' >Modelfile
  (run_ollama create raw -q q8_0) >import.log 2>&1
  # The import records the wrong pre-tokenizer, which splits JSON differently from the model's training.
  py/bin/gguf-new-metadata --force --pre-tokenizer smollm \
    "$( (run_ollama show raw --modelfile) | sed -n 's/^FROM //p')" partial.gguf >>import.log 2>&1
  mv partial.gguf smollm2.gguf
  (run_ollama rm raw) >>import.log 2>&1
  rm -rf hf py
}

model_file() {
  printf 'FROM ./%s.gguf\nPARAMETER num_thread %s\n' "$model" "${WARDSMITH_MODEL_THREADS:-2}"
  if [ "$model" = smollm3 ]; then
    printf 'PARAMETER num_ctx 4096\nTEMPLATE """%s\n"""\n' "$(cat "$root/scripts/smollm3/template.txt")"
  else
    echo 'PARAMETER num_ctx 2048'
  fi
}

model=${2:-smollm2}
case ${1:-start}:$model in
start:smollm[23])
  install_ollama
  serve
  [ -f "$model.gguf" ] || "make_$model"
  model_file >Modelfile
  (run_ollama create "$model") >>import.log 2>&1
  say "serving ollama/$model"
  echo "OLLAMA_BASE_URL=http://$address"
  ;;
stop:*)
  if running; then kill "$(cat ollama.pid)"; fi
  rm -f ollama.pid
  ;;
*)
  say "usage: $0 start [smollm2|smollm3], or stop"
  exit 2
  ;;
esac
