fn batched_mean(values, size) {
    total = 0.0
    for batch in values.split(size) {
        total = total + batch.sum()
    }
    total / len(values)
}
