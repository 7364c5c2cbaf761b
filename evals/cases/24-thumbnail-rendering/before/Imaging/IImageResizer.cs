namespace Gallery.Imaging;

public interface IImageResizer
{
    /// <summary>
    /// Decodes the photo and scales it to the given width.
    /// Returns null when the photo is missing or its format is not supported.
    /// </summary>
    Task<byte[]?> ResizeAsync(Guid photoId, int width, CancellationToken ct);
}
