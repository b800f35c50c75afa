// jdk: 25
// A compact source file, with Java 25's IO, gatherers and scoped values.
static final ScopedValue<String> USER = ScopedValue.newInstance();

String greet() {
    return "hello, " + USER.orElse("nobody");
}

void main() {
    String name = IO.readln("name? ");
    ScopedValue.where(USER, name).run(() -> IO.println(greet()));
    IO.println(greet());
    IO.println(Stream.of(1, 2, 3, 4, 5).gather(Gatherers.windowSliding(3)).map(_ -> name.length()).gather(Gatherers.scan(() -> 0, Integer::sum)).toList());
}
