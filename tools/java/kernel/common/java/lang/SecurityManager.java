package java.lang;

import java.security.Permission;
import java.util.ArrayList;
import java.util.List;
import vm.Builtins;
import vm.Hidden;

/** None can be installed. Libraries extend it to learn who calls them. */
public class SecurityManager {
    @Hidden
    protected Class<?>[] getClassContext() {
        int[] frames = Builtins.backtrace();
        List<Class<?>> classes = new ArrayList<>();
        for (int i = 0; i < frames.length; i += 2) {
            classes.add(Class.of(Builtins.methodClass(frames[i])));
        }
        return classes.toArray(new Class<?>[0]);
    }

    public ThreadGroup getThreadGroup() { return Thread.currentThread().getThreadGroup(); }
    public void checkPermission(Permission permission) {}
}
