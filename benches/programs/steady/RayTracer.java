// A ray tracer with immutable vectors, several shapes and materials. Argument: rounds.
import java.util.ArrayList;
import java.util.List;

public class RayTracer {
    private static final int SIZE = 110;

    record Vec(double x, double y, double z) {
        Vec plus(Vec o) { return new Vec(x + o.x, y + o.y, z + o.z); }
        Vec minus(Vec o) { return new Vec(x - o.x, y - o.y, z - o.z); }
        Vec times(double k) { return new Vec(x * k, y * k, z * k); }
        Vec times(Vec o) { return new Vec(x * o.x, y * o.y, z * o.z); }
        double dot(Vec o) { return x * o.x + y * o.y + z * o.z; }
        Vec unit() { return times(1 / Math.sqrt(dot(this))); }
    }

    record Ray(Vec from, Vec direction) {
        Vec at(double distance) { return from.plus(direction.times(distance)); }
    }

    record Hit(Shape shape, double distance) {}

    record Light(Vec position, Vec colour) {}

    interface Material {
        Vec colour(Vec point);
        default double gloss() { return 0; }
    }

    record Metal(Vec tint, double gloss) implements Material {
        public Vec colour(Vec point) { return tint; }
    }

    interface Shape {
        Hit intersect(Ray ray);
        Vec normal(Vec point);
        Material material();
    }

    record Sphere(Vec centre, double radius, Material material) implements Shape {
        public Hit intersect(Ray ray) {
            Vec offset = centre.minus(ray.from());
            double along = offset.dot(ray.direction());
            double square = radius * radius - offset.dot(offset) + along * along;
            return along < 0 || square < 0 ? null : new Hit(this, along - Math.sqrt(square));
        }

        public Vec normal(Vec point) { return point.minus(centre).unit(); }
    }

    record Plane(Vec up, double offset, Material material) implements Shape {
        public Hit intersect(Ray ray) {
            double slope = up.dot(ray.direction());
            return slope >= 0 ? null : new Hit(this, (up.dot(ray.from()) + offset) / -slope);
        }

        public Vec normal(Vec point) { return up; }
    }

    private final List<Shape> shapes = new ArrayList<>();
    private final List<Light> lights =
            List.of(new Light(new Vec(-4, 6, -2), new Vec(.7, .6, .5)), new Light(new Vec(5, 4, 0), new Vec(.2, .3, .5)));

    Hit nearest(Ray ray) {
        Hit best = null;
        for (Shape shape : shapes) {
            Hit hit = shape.intersect(ray);
            if (hit != null && hit.distance() > 1e-6 && (best == null || hit.distance() < best.distance())) best = hit;
        }
        return best;
    }

    Vec trace(Ray ray, int depth) {
        Hit hit = nearest(ray);
        if (hit == null) return new Vec(.1, .1, .2);
        Vec point = ray.at(hit.distance()), normal = hit.shape().normal(point), sum = new Vec(0, 0, 0);
        Material material = hit.shape().material();
        for (Light light : lights) {
            Vec toward = light.position().minus(point).unit();
            double facing = toward.dot(normal);
            if (facing > 0 && nearest(new Ray(point, toward)) == null) {
                sum = sum.plus(light.colour().times(material.colour(point)).times(facing));
            }
        }
        if (depth == 0 || material.gloss() == 0) return sum;
        Vec mirrored = ray.direction().minus(normal.times(2 * normal.dot(ray.direction())));
        return sum.plus(trace(new Ray(point, mirrored), depth - 1).times(material.gloss()));
    }

    static long round() {
        RayTracer scene = new RayTracer();
        Material tiles = p -> (int) (Math.floor(p.x()) + Math.floor(p.z())) % 2 == 0 ? new Vec(1, 1, 1) : new Vec(.2, .2, .2);
        scene.shapes.add(new Plane(new Vec(0, 1, 0), 1, tiles));
        for (int i = 0; i < 16; i++) {
            Material metal = new Metal(new Vec(i / 16.0, .5, 1 - i / 16.0), i % 3 * .3);
            scene.shapes.add(new Sphere(new Vec(i % 4 * 1.5 - 2.2, i % 3 * .7 - .4, 4 + i / 4 * 1.4), .6, metal));
        }
        long sum = 0;
        for (int y = 0; y < SIZE; y++) {
            for (int x = 0; x < SIZE; x++) {
                Vec direction = new Vec((double) x / SIZE - .5, .4 - (double) y / SIZE, 1).unit();
                Vec colour = scene.trace(new Ray(new Vec(0, .6, 0), direction), 4);
                sum = sum * 31 + Math.round(255 * Math.min(1, colour.dot(new Vec(.3, .6, .1))));
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 150;
        long checksum = round(), fastest = Long.MAX_VALUE;
        for (int i = 1; i < rounds; i++) {
            long start = System.nanoTime();
            if (round() != checksum) throw new AssertionError("round " + i + " differs");
            if (i >= rounds / 2) fastest = Math.min(fastest, System.nanoTime() - start);
        }
        System.out.println(checksum);
        System.err.println("steady: " + fastest + " ns");
    }
}
