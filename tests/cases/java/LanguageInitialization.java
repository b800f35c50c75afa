import java.util.function.Supplier;

/** When classes and objects are initialised, and what happens when that fails. */
public class LanguageInitialization {
    static int say(String text) { System.out.println(text); return 1; }

    interface Plain { int X = say("Plain"); }
    interface Defaults { int X = say("Defaults"); default void unused() {} }
    interface Deeper extends Defaults { int Y = say("Deeper"); default void other() {} }
    interface Lazy extends Defaults { int Z = say("Lazy"); static void call() { say("Lazy.call"); } }
    interface Task { int X = say("Task"); void run(); default void twice() { run(); run(); } }
    static class Base { static int inherited = say("Base"); static void call() {} }
    static class Derived extends Base implements Plain, Deeper { static final int CONSTANT = 3; static { say("Derived"); } }
    static class Empty { static { say("Empty"); } static void nothing() {} static int five() { return 5; } }
    static class Unread { static int never = say("Unread"); static final long FOLDS = Long.parseLong("9"); }

    static class Ping { static int value = Pong.value + 1; }
    static class Pong { static int value = Ping.value + 10; }
    static class Early {
        static final Early FIRST = new Early();
        static final long LATE = Long.valueOf(4);
        static final String TEXT = String.valueOf("text");
        static int count = 5;
        Early() { count++; say(LATE + " " + TEXT + " " + count); }
    }

    static class Fails { static int value = 1 / (say("Fails") - 1); }
    static class FailsChild extends Fails { static int own = say("never"); }
    static class Errs { static int value; static { if (value == 0) throw new AssertionError("raw"); } }

    static abstract class Shape { int sides = say("Shape field"); Shape() { say("during construction: " + describe()); } abstract String describe(); }
    static class Square extends Shape { final int constant = 4; int size = 2; { say("Square block"); } String describe() { return constant + " " + size; } }

    enum Level {
        LOW { int weight() { return 1; } }, HIGH;
        static { say("Level"); }
        Level() { say(name()); }
        int weight() { return 9; }
    }
    enum OnlyByClass { A, B }

    class Inner { class Innermost extends Inner { String path() { return name + "/" + LanguageInitialization.this.name; } } }
    String name = "outer";

    static { say("main class"); }

    public static void main(String[] args) throws Exception {
        say(Derived.CONSTANT + Derived.class.getSimpleName() + new Derived[1].length + ((Object) args instanceof Derived));
        Derived.call();
        say("inherited " + Derived.inherited);
        Lazy.call();
        new Derived();
        say("plain " + Derived.Y);
        Supplier<Integer> later = Empty::five;
        say("referred");
        Empty.nothing();
        say("got " + later.get());
        long ignored = Unread.FOLDS;
        Task task = () -> say("run");
        task.twice();
        say(Ping.value + " " + Pong.value + " " + Early.count + " " + Early.LATE);
        for (int i = 0; i < 3; i++) {
            try { say("" + (i < 2 ? Fails.value : FailsChild.own)); }
            catch (ExceptionInInitializerError e) { say("first: " + e.getCause()); }
            catch (NoClassDefFoundError e) { say(e.getMessage()); }
        }
        try { Errs.value++; } catch (AssertionError e) { say(e.getMessage()); }
        say(new Square().describe());
        say(Level.class.getName());
        switch (Level.valueOf("LOW")) { case LOW -> say(Level.LOW.weight() + " " + Level.LOW.getClass().isEnum() + " " + Level.LOW.getDeclaringClass().getSimpleName()); default -> {} }
        say(java.util.EnumSet.allOf(OnlyByClass.class) + " " + Enum.valueOf(OnlyByClass.class, "B"));
        say(new LanguageInitialization().new Inner().new Innermost().path());
        int captured = args.length + 6;
        class Local extends Shape { String describe() { return "captured " + captured; } }
        new Local();
    }
}
