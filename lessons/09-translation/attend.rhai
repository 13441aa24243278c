// query is [features] and memory is [rows, features].
// Rows from `length` on are padding.
fn attend(query, memory, length) {
    let scores = memory @ query;
    // TODO: turn the scores into weights, with none for the padding.
    scores @ memory
}
