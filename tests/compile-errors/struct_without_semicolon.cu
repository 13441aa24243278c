struct Point { float x, y; }

__global__ void move(Point* p) {}
