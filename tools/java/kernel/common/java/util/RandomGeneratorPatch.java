package java.util;

import java.util.random.RandomGenerator;
import vm.Patch;

/** The JDK would look its default up by name. It has no seed, so no program can tell which it is by its numbers. */
@Patch("java.util.random.RandomGenerator")
interface RandomGeneratorPatch {
    static RandomGenerator getDefault() {
        return new SplittableRandom();
    }
}
