struct Point { float x; };
int main() {
    std::vector<Point> points(3);
    std::sort(points.begin(), points.end());
}
