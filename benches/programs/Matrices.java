// A product, an elimination and a stencil over two-dimensional arrays of doubles. Argument: order.
public class Matrices {
    static double[][] multiply(double[][] a, double[][] b) {
        int n = a.length;
        double[][] product = new double[n][n];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                double sum = 0;
                for (int k = 0; k < n; k++) {
                    sum += a[i][k] * b[k][j];
                }
                product[i][j] = sum;
            }
        }
        return product;
    }

    static void eliminate(double[][] a) {
        for (int column = 0; column < a.length; column++) {
            int pivot = column;
            for (int row = column + 1; row < a.length; row++) {
                if (Math.abs(a[row][column]) > Math.abs(a[pivot][column])) {
                    pivot = row;
                }
            }
            double[] top = a[pivot];
            a[pivot] = a[column];
            a[column] = top;
            for (int row = column + 1; row < a.length; row++) {
                double factor = a[row][column] / top[column];
                for (int k = column; k < a.length; k++) {
                    a[row][k] -= factor * top[k];
                }
            }
        }
    }

    static void smooth(double[][] a) {
        for (int i = 1; i < a.length - 1; i++) {
            for (int j = 1; j < a.length - 1; j++) {
                a[i][j] = 0.25 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
            }
        }
    }

    static long trace(double[][] a) {
        double sum = 0;
        for (int i = 0; i < a.length; i++) {
            sum += a[i][i];
        }
        return Math.round(sum * 1000);
    }

    public static void main(String[] args) {
        int n = args.length > 0 ? Integer.parseInt(args[0]) : 320;
        java.util.Random random = new java.util.Random(1);
        double[][] a = new double[n][n];
        for (double[] row : a) {
            for (int j = 0; j < n; j++) {
                row[j] = random.nextDouble() - 0.5;
            }
        }
        double[][] square = multiply(a, a);
        System.out.println("product " + trace(square));
        eliminate(square);
        System.out.println("eliminated " + trace(square));
        for (int pass = 0; pass < 100; pass++) {
            smooth(a);
        }
        System.out.println("smoothed " + trace(a));
    }
}
