int check_regions(int n);

int main(void) {
    return check_regions(1000);
}
