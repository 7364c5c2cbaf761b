namespace Uptime.Numerics;

public static class Statistics
{
    public static double Mean(double[] values)
    {
        ArgumentOutOfRangeException.ThrowIfZero(values.Length);
        return values.Sum() / values.Length;
    }

    /// <summary>Nearest-rank percentile, 1 to 100. Works in place and does not allocate.</summary>
    public static double Percentile(double[] values, int percent)
    {
        ArgumentOutOfRangeException.ThrowIfZero(values.Length);
        ArgumentOutOfRangeException.ThrowIfLessThan(percent, 1);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(percent, 100);

        Array.Sort(values);
        var rank = (int)Math.Ceiling(percent * (double)values.Length / 100);
        return values[rank - 1];
    }
}
