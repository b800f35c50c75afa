package java.util;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.function.Supplier;
import java.util.stream.Stream;
import vm.Resources;
import vm.Text;

/** Reads {@code META-INF/services}, where the linker also lists the providers of the JDK's modules. */
public final class ServiceLoader<S> implements Iterable<S> {
    public interface Provider<S> extends Supplier<S> {
        Class<? extends S> type();
        @Override S get();
    }

    private final Class<S> service;
    /** Null for the JDK's providers alone. */
    private final ClassLoader loader;
    private final List<S> instances = new ArrayList<>();
    /** Those that have not been instantiated yet; null until they are asked for. */
    private Deque<String> remaining;

    private ServiceLoader(Class<S> service, ClassLoader loader) {
        this.service = Objects.requireNonNull(service);
        this.loader = loader;
    }

    public static <S> ServiceLoader<S> load(Class<S> service) { return load(service, Thread.currentThread().getContextClassLoader()); }
    public static <S> ServiceLoader<S> loadInstalled(Class<S> service) { return new ServiceLoader<>(service, null); }

    public static <S> ServiceLoader<S> load(Class<S> service, ClassLoader loader) {
        return loader == ClassLoader.getPlatformClassLoader() ? loadInstalled(service)
                : new ServiceLoader<>(service, loader == null ? ClassLoader.getSystemClassLoader() : loader);
    }

    private ServiceConfigurationError failure(String message, Throwable cause) {
        return new ServiceConfigurationError(service.getName() + ": " + message, cause);
    }

    private List<String> providerNames() {
        String file = "META-INF/services/" + service.getName();
        boolean isLinked = loader == ClassLoader.getSystemClassLoader();
        Set<String> names = new LinkedHashSet<>();
        try {
            for (Resources.Entry entry : Resources.named(file)) {
                if (isLinked || entry.location.isEmpty()) {
                    read(entry.open(), names);
                }
            }
            if (!isLinked && loader != null) {
                for (URL url : Collections.list(loader.getResources(file))) {
                    read(url.openStream(), names);
                }
            }
        } catch (IOException unreadable) {
            throw failure("Error accessing configuration file", unreadable);
        }
        return new ArrayList<>(names);
    }

    private static void read(InputStream file, Set<String> names) throws IOException {
        try (file) {
            for (String line : Text.split(new String(file.readAllBytes(), StandardCharsets.UTF_8).replace('\r', '\n'), '\n')) {
                String name = (line.contains("#") ? line.substring(0, line.indexOf('#')) : line).trim();
                if (!name.isEmpty()) {
                    names.add(name);
                }
            }
        }
    }

    private final class Listed implements Provider<S> {
        private final Class<?> type;
        /** One of the JDK's may have a factory in place of a constructor. */
        private Method factory;

        Listed(String name) {
            try {
                type = Class.forName(name, false, loader);
            } catch (ClassNotFoundException absent) {
                throw failure("Provider " + name + " not found", null);
            }
            for (Method method : type.isPlatform() ? type.getDeclaredMethods() : new Method[0]) {
                factory = method.getName().equals("provider") && java.lang.reflect.Modifier.isStatic(method.getModifiers()) ? method : factory;
            }
            if (!service.isAssignableFrom(type())) {
                throw failure(name + " not a subtype", null);
            }
        }

        @SuppressWarnings("unchecked")
        public Class<? extends S> type() {
            return (Class<? extends S>) (factory == null ? type : factory.getReturnType());
        }

        public S get() {
            try {
                return service.cast(factory == null ? type.getConstructor().newInstance() : factory.invoke(null));
            } catch (NoSuchMethodException absent) {
                throw failure(type.getName() + " Unable to get public no-arg constructor", absent);
            } catch (Throwable thrown) {
                throw failure("Provider " + type.getName() + " could not be instantiated",
                        thrown instanceof InvocationTargetException ? thrown.getCause() : thrown);
            }
        }
    }

    public Iterator<S> iterator() {
        return new Iterator<>() {
            private int index;

            public boolean hasNext() {
                if (remaining == null) {
                    remaining = new ArrayDeque<>(providerNames());
                }
                return index < instances.size() || !remaining.isEmpty();
            }

            public S next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                if (index == instances.size()) {
                    instances.add(new Listed(remaining.remove()).get());
                }
                return instances.get(index++);
            }
        };
    }

    public Stream<Provider<S>> stream() {
        return providerNames().stream().map(Listed::new);
    }

    public Optional<S> findFirst() {
        Iterator<S> providers = iterator();
        return providers.hasNext() ? Optional.of(providers.next()) : Optional.empty();
    }

    public void reload() {
        instances.clear();
        remaining = null;
    }

    @Override
    public String toString() {
        return "java.util.ServiceLoader[" + service.getName() + "]";
    }
}
