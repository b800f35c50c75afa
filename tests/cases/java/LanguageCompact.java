// jdk: 25
// A compact source file with an instance main method, unnamed variables and statements before super().

final List<String> names = new ArrayList<>(List.of("pear", "fig"));

record Point(int x, int y) {}

class Base {
    Base() { IO.println("base sees " + describe()); }
    String describe() { return "nothing"; }
}

class Checked extends Base {
    final int size;
    Checked(int size) {
        if (size < 0) throw new IllegalArgumentException("negative");
        this.size = size;
        super();
    }
    String describe() { return size + " and " + names; }
}

void main() {
    names.sort(Comparator.comparing(String::length));
    new Checked(3);
    try { new Checked(-1); } catch (IllegalArgumentException _) { IO.println("refused"); }
    for (Object value : List.of(new Point(1, 2), 4L, "s")) {
        IO.println(switch (value) { case Point(int x, _) -> "x is " + x; case Integer _, Long _ -> "whole"; default -> getClass().getName(); });
    }
}
