fn best_epoch(losses, patience) {
    best = 0
    for epoch in 1..len(losses) {
        if losses[epoch] < losses[best] { best = epoch }
        if epoch - best >= patience { break }
    }
    best
}
