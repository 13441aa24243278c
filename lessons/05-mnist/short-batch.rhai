// This is right only when `size` divides the number of values. Mend it.
fn batched_mean(values, size) {
    total = 0.0
    count = 0
    for batch in values.split(size) {
        total = total + batch.mean()
        count = count + 1
    }
    total / count
}
