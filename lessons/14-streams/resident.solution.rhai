// How many blocks fit on one multiprocessor at a time.
fn resident(threads, registers, shared_kib) {
    let places = cdiv(threads, 32) * 32;
    let blocks = min(32, 2048 / places);
    blocks = min(blocks, 65536 / (places * registers));
    if shared_kib > 0 { min(blocks, 228 / shared_kib) } else { blocks }
}
