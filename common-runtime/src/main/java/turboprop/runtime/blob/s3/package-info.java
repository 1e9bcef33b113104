/** An S3 bucket as the blob store. Only this package uses the AWS SDK. */
package turboprop.runtime.blob.s3;
